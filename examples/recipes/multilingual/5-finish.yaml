# The last stage takes no step. It calibrates the weights, and writes the card.
model: runs/round-4
num_train_epochs: 0
lora_rank: 16
save_dtype: float16
eval_strategy: "no"
max_report_samples: 210
calibrate: true

card:
  name: berson-mbert-multilingual
  license: apache-2.0
  language: [ar, de, en, es, fr, hi, it, ja, ko, pt, ru, tr, vi, zh]
  uses: >-
    This is `model="multilingual"` of `modeling_berson`. It orders short texts in the languages below, and can read the
    others that its encoder knows. For English, the default checkpoint is much better.
  limits: >-
    It has had a short training, on documents of up to six sentences, so expect a trend and few perfect orders.
    It has seen little Turkish and Vietnamese, and for most languages only two or three kinds of text, some of them
    novels in old spelling. Some validation sets come from few sources. It has no sense of whether a text is true, and
    should not be used to grade people's writing.
  lineage:
    - >-
      The weights began as those of `google-bert/bert-base-multilingual-cased` (Apache-2.0), whose own data and credits
      also apply.
    - As an adapter with the preset `berson-sparse`, they read 832 documents of 14 languages, in 30 minutes on one CPU core.
    - >-
      Two runs went on from there, each for 50 minutes on one CPU core. One read 877 documents that were not English.
      The other read 1,027, of which a third were English and were taught by `large`. Their weights were averaged.
    - >-
      They then read 4,463 windows of three to five sentences, in 78 minutes on two CPU cores. A quarter were English,
      and were taught by `large`.
  credits:
    ar: Wikipedia, by its contributors, CC BY-SA 4.0. The African Storybook's translations, CC BY 4.0.
    de: Klexikon, by its contributors. CC BY-SA.
    en: >-
      A sample of every domain of the default checkpoint's corpus, whose card credits each source. Three of its
      domains are model-written.
    es: >-
      AnCora news, as in Universal Dependencies, CC BY 4.0. ELTeC's public-domain novels, with CC BY 4.0 markup. African
      Storybook, CC BY 4.0. GNOME's help, under Creative Commons licences of version 3.0.
    fr: Wikipedia, as in PIAF, CC BY-SA. Wikinews, CC BY 2.5. ELTeC and GNOME, as for `es`.
    hi: Pratham Books and African Storybook, by their authors. CC BY 4.0.
    it: Wikinews, as in KIND, CC BY 2.5. ELTeC and African Storybook, as for `es`.
    ja: Wikipedia, as in JaQuAD, CC BY-SA 3.0. African Storybook, CC BY 4.0.
    ko: KAIST, as in Universal Dependencies, CC BY-SA 4.0. African Storybook and GNOME, as for `es`.
    pt: Bosque news, as in Universal Dependencies, CC BY-SA 4.0. ELTeC and GNOME, as for `es`.
    ru: RusLit's classics, public domain. News of factRuEval-2016, MIT. African Storybook and GNOME, as for `es`.
    tr: African Storybook. CC BY 4.0.
    vi: African Storybook and GNOME, as for `es`.
    zh: Wikipedia, as in CMRC 2018, CC BY-SA 4.0. HowToCook, Unlicense. African Storybook, CC BY 4.0.
