# A balanced mix, from the mean of the first and the third stage.
# Short documents give the most steps an hour. The weights draw some 2,400 of them.
max_train_sentences: 6
domain_weights:
  articles: 0.082
  biography: 0.011
  dialogue: 0.025
  encyclopedia: 0.0094
  everyday: 0.0048
  fiction: 0.022
  films: 0.03
  fragments: 0.016
  health: 0.088
  howto: 0.042
  lowercase: 0.069
  manuals: 0.02
  news: 0.055
  nlp: 0.0066
  outlines: 0.0048
  paragraphs: 0.011
  physics: 0.025
  plots: 0.096
  problems: 0.0045
  procedures: 0.076
  recipes: 0.048
  scans: 0.0059
  steps: 0.19
  stories: 0.013
  terse: 0.037
  textbooks: 0.0071
  written-anecdotes: 0.037
  written-messages: 0.13
  written-tasks: 0.021
minutes: 110
sentences_per_batch: 48
learning_rate: 1.2e-5
head_learning_rate: 5e-5
warmup_steps: 0.06
weight_decay: 0.01
eval_strategy: "no"
save_steps: 0.125
logging_steps: 0.04
save_total_limit: 2
# The last stage fits this head properly.
belongs_samples: 29
max_report_samples: 29
