# Goes on from the mean of stages 2 and 3, on short windows. A quarter of them are English, and `large` teaches those.
model: runs/round-mean
teacher: large
teacher_weight: 0.7
seed: 45
domain_weights:
  {ar: 0.1, de: 0.1, en: 0.042, es: 0.41, fr: 0.37, hi: 0.37, it: 0.31, ja: 0.09, ko: 0.45, pt: 0.31, ru: 0.37, tr: 1, vi: 1, zh: 0.23}
minutes: 78
lora_rank: 16
save_dtype: float16
max_train_sentence_length: 40
sentences_per_batch: 48
learning_rate: 5e-4
head_learning_rate: 3e-4
warmup_steps: 0.04
weight_decay: 0.01
eval_strategy: "no"
logging_steps: 0.05
save_steps: 0.15
max_report_samples: 14
