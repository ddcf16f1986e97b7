# Short documents of more domains, after the first stage has been converted to berson-sparse.
# The small and the everyday domains are read more often. Short documents give the most steps an hour.
max_train_sentences: 6
domain_weights:
  articles: 0.24
  biography: 0.022
  dialogue: 0.07
  encyclopedia: 0.019
  everyday: 0.055
  fiction: 0.09
  howto: 0.32
  news: 0.24
  nlp: 0.058
  outlines: 0.036
  physics: 0.11
  plots: 0.55
  problems: 0.013
  recipes: 0.27
  steps: 0.85
  stories: 0.05
  textbooks: 0.024
  written-anecdotes: 0.15
  written-messages: 0.75
  written-tasks: 0.24
minutes: 75
sentences_per_batch: 40
learning_rate: 1.5e-5
head_learning_rate: 5e-5
warmup_steps: 0.04
weight_decay: 0.01
eval_strategy: "no"
save_steps: 0.1
save_dtype: float16
max_report_samples: 20
