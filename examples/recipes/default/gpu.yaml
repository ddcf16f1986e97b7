# A longer run from the checkpoint in the package, with long documents and paragraphs. Its command is sized to end within
# ten minutes on one H100, and has been tried only at a tiny size, on a CPU. docs/training.md has the commands.
model: default
save_dtype: float16
max_shard_size: 15MB

# The packed corpus gives each domain about as much text, so only the small and the formulaic ones need a weight.
domain_weights:
  dialogue: 0.5
  everyday: 0.5
  fragments: 0.5
  long-dialogue: 0.6
  problems: 0.4
  scans: 0.4
  steps: 2
  written-messages: 2
minutes: 7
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
