# The first stage of `model="large"`, which is this run's adapter/ folder. docs/training.md has the commands.
encoder: facebook/bart-large-mnli
preset: rewriter
# No document is read twice, so dropout would only slow it down.
encoder_settings: {dropout: 0.0}
# These keep the adapter under 18 MB.
lora_rank: 16
save_dtype: float16

# One CPU core reads a small part of the corpus in this time. Short documents teach the most for their cost.
domain_weights:
  articles: 0.013
  biography: 0.003
  dialogue: 0.0023
  encyclopedia: 0.0036
  everyday: 0.014
  fiction: 0.0025
  films: 0.0092
  fragments: 0.079
  health: 0.0084
  howto: 0.027
  long-articles: 0.023
  long-biography: 0.0042
  long-dialogue: 0.0028
  long-encyclopedia: 0.0035
  long-fiction: 0.0069
  long-films: 0.01
  long-plots: 0.019
  lowercase: 0.044
  manuals: 0.013
  news: 0.031
  nlp: 0.0056
  outlines: 0.0018
  paragraphs: 0.0059
  physics: 0.0072
  plots: 0.012
  problems: 0.0048
  procedures: 0.021
  recipes: 0.02
  scans: 0.0071
  steps: 0.059
  stories: 0.02
  terse: 0.056
  textbooks: 0.0065
  written-anecdotes: 0.08
  written-messages: 0.15
  written-tasks: 0.056
minutes: 45
max_train_sentence_length: 40
tokens_per_batch: 600
learning_rate: 6e-4
warmup_steps: 0.03

# The rate falls to zero, so the last step is kept.
eval_strategy: "no"
save_steps: 0.1
logging_steps: 0.02
max_report_samples: 8
belongs_size: 32
belongs_samples: 200
