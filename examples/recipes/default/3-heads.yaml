# Two small heads around the backbone, which stays as it is.
num_train_epochs: 0
place_size: 128
place_epochs: 3
belongs_size: 32
belongs_samples: 780
# Small domains and long documents are read more often, and formulaic text less.
domain_weights:
  articles: 2
  biography: 0.4
  dialogue: 0.35
  encyclopedia: 0.4
  everyday: 0.3
  fiction: 0.4
  howto: 1.5
  long-articles: 2
  long-biography: 1.5
  long-encyclopedia: 1.2
  long-fiction: 0.7
  long-plots: 2
  news: 2
  nlp: 0.3
  outlines: 0.2
  problems: 0.3
  recipes: 1.5
  steps: 3
  stories: 0.5
  textbooks: 0.4
  written-anecdotes: 0.6
  written-messages: 2
eval_strategy: "no"

# Chosen on validation documents.
place_weight: 0.05
guide_pairs: read
guide_after: 20
guide_weight: 3
allows_int8: true
save_dtype: float16
max_report_samples: 228
calibrate: true
