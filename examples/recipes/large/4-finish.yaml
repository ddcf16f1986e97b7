# The last stage takes no step. It fits `belongs`, calibrates the weights, and writes the card.
model: runs/large-3
num_train_epochs: 0
lora_rank: 16
save_dtype: float16
eval_strategy: "no"
belongs_samples: 288
max_report_samples: 300
calibrate: true

card:
  name: berson-bart-large-open
  license: apache-2.0
  language: en
  uses: >-
    This is `model="large"` of `modeling_berson`, its most accurate English checkpoint. It orders sentences, steps,
    paragraphs and fragments of a sentence. It also judges how well a text flows, finds the place of a new sentence, and
    can be fine-tuned on a CPU. It is an adapter, whose backbone of 1.6 GB is downloaded on first use.
  limits: >-
    It has learnt English alone, from documents of 3 to 64 sentences. A long document comes out roughly
    in order, and hardly ever exactly. Where a text has several sensible orders, as lists and dialogue do, it cannot
    know the author's. Its backbone was pretrained on Wikipedia, books and news, so it may have seen some of the texts
    below. It has no sense of whether a text is true, and should not be used to grade people's writing. The `written-`
    domains are model-written and tidier than people's text, so their figures flatter it.
  credits_from: examples/recipes/credits.yaml
  lineage:
    - The weights began as those of `facebook/bart-large-mnli` (MIT), whose own data and credits also apply.
    - As an adapter with the preset `rewriter`, they read 1,417 documents of 36 domains, in 45 minutes on one CPU core.
    - >-
      They were given the trend head, and read 9,791 more documents in 112 minutes on two CPU cores. More of that time
      went to long documents, stories and terse steps.
    - They read 17,284 more in 286 minutes on two CPU cores, with still more of the time on long documents.
