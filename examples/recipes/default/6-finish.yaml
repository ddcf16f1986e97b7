# This stage fits the two small heads to the averaged weights, calibrates them, and writes the card.
num_train_epochs: 0
place_epochs: 1
belongs_samples: 360
# Small domains and long documents are read more often, and formulaic text less.
domain_weights:
  articles: 1
  biography: 0.2
  dialogue: 0.15
  encyclopedia: 0.2
  everyday: 0.15
  fiction: 0.2
  films: 0.4
  fragments: 0.1
  long-dialogue: 0.5
  long-fiction: 0.7
  long-plots: 2
  lowercase: 0.3
  manuals: 0.4
  nlp: 0.15
  outlines: 0.1
  paragraphs: 0.4
  physics: 0.5
  problems: 0.15
  scans: 0.05
  steps: 2
  stories: 0.25
  terse: 0.5
  textbooks: 0.2
  written-anecdotes: 0.3
  written-messages: 2
  written-tasks: 0.5
eval_strategy: "no"
save_dtype: float16
max_report_samples: 300
calibrate: true

card:
  name: berson-albert-open
  license: apache-2.0
  language: en
  uses: >-
    This is the checkpoint that comes with `modeling_berson`, which loads it when no model is named. It orders the
    sentences of short English texts, such as abstracts, explanations, news, stories, instructions and
    dialogue. It also judges how well a text flows, finds the place of a new sentence, and is a starting point for
    fine-tuning. Accept its confident orders, and review the others.
  limits: >-
    It has learnt English alone. A long document gets some right runs of sentences, and a trend from beginning to end.
    Where a text has several sensible orders, as lists, descriptions and dialogue do, it cannot know the author's. It
    has no sense of whether a text is true, and should not be used to grade people's writing. The `written-` domains are
    model-written and tidier than people's text, so their figures flatter it. The failures quoted below are its real
    output on `examples/hard-cases.jsonl`, which is model-written too.
  quote_failures: 3
  quote_from: examples/hard-cases.jsonl
  credits_from: examples/recipes/credits.yaml
  lineage:
    - The weights began as those of `albert/albert-base-v2` (Apache-2.0), whose own data and credits also apply.
    - >-
      As the preset `berson`, they were trained up to step 1,689, which read some 40,500 documents of `news`, `nlp`,
      `outlines`, `physics`, `steps`, `stories` and `textbooks`. That took under five minutes on an H100, and gave the
      checkpoint of release 0.2.
    - >-
      They were converted to `berson-sparse`, and trained for 75 minutes on one CPU core, on some 2,900 short documents
      of 20 domains. The place model then learnt for three epochs from 76,000 documents. That gave the checkpoint of
      release 0.3.
    - Those two checkpoints were averaged, half and half, and the reversal layer was cut to rank 256.
    - >-
      Two runs went on from there, each on one CPU core and on short documents of 29 domains. One read 2,126
      documents in 110 minutes. The other read 1,442 in 75 minutes, with `large` as its teacher. Their weights were
      averaged.
