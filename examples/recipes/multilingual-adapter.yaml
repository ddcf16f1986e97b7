# `model="multilingual"`, which is this run's adapter/ folder. 15 minutes on one CPU core, with the `lora` extra.
# On a GPU, pass --sentences-per-batch 320 --max-train-sentences 64 --dataloader-num-workers 6.
# python examples/recipes/add_english.py LANGUAGES runs/corpus runs/languages
# berson train examples/recipes/multilingual-adapter.yaml --data runs/languages --output-dir runs/multilingual
encoder: google-bert/bert-base-multilingual-cased
# Without it, a GPU can attend with no padding.
encoder_settings: {attention_probs_dropout_prob: 0}
preset: berson-sparse
# These keep the adapter under 12 MB.
lora_rank: 16
hidden_size: 192
intermediate_size: 384
save_dtype: float16
pair_loss_weight: 0.5

domain_weights: {en: 0.5, hi: 1.5, ko: 1.5, tr: 2, vi: 2}
minutes: 15
max_train_sentences: 6
sentences_per_batch: 32
learning_rate: 5e-4
head_learning_rate: 4e-4
warmup_steps: 0.05
weight_decay: 0.01

eval_strategy: "no"
max_report_samples: 140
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
  credits:
    ar: Wikipedia, by its contributors, CC BY-SA 4.0. The African Storybook's translations, CC BY 4.0.
    de: Klexikon, by its contributors. CC BY-SA.
    en: >-
      A sample of every domain of the default checkpoint's corpus, whose card credits each source. Three of its 20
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
