# The last stage reads most of the corpus, with long documents and paragraphs. On one H100 its whole command takes under
# seven minutes. docs/training.md has the commands.
model: default
save_dtype: float16
max_shard_size: 15MB

# Small domains are read more often. Formulaic text is read less, and so are long documents, which cost the most.
domain_weights:
  articles: 2
  biography: 0.6
  dialogue: 0.3
  encyclopedia: 0.7
  everyday: 0.4
  fiction: 0.5
  fragments: 0.5
  long-biography: 0.25
  long-dialogue: 0.15
  long-encyclopedia: 0.2
  long-fiction: 0.25
  long-films: 0.35
  nlp: 0.6
  outlines: 0.5
  paragraphs: 0.7
  problems: 0.25
  scans: 0.2
  steps: 2
  stories: 0.7
  textbooks: 0.6
  written-messages: 2
minutes: 5
sentences_per_batch: 384
learning_rate: 3e-5
head_learning_rate: 3e-4
warmup_steps: 0.04
weight_decay: 0.01
dataloader_num_workers: 4

# The rate falls to zero, so the last step is kept.
eval_strategy: "no"
save_steps: 0.2
save_total_limit: 1
max_report_samples: 720
belongs_samples: 1440
calibrate: true

card:
  name: berson-albert-open
  license: apache-2.0
  language: en
  uses: >-
    This is the checkpoint that comes with `modeling_berson`, which loads it when no model is named. It orders the
    sentences or paragraphs of English texts, such as abstracts, explanations, news, stories, instructions and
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
