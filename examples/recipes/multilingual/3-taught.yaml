# Goes on from the first stage too. A third of its 1,900 documents are English, and `large` teaches those.
model: runs/round-1/adapter
teacher: large
teacher_weight: 0.7
seed: 44
domain_weights:
  {ar: 0.033, de: 0.037, en: 0.021, es: 0.14, fr: 0.11, hi: 0.073, it: 0.12, ja: 0.03, ko: 0.087, pt: 0.1, ru: 0.13, tr: 0.23, vi: 0.23, zh: 0.14}
minutes: 50
lora_rank: 16
save_dtype: float16
max_train_sentences: 6
max_train_sentence_length: 40
sentences_per_batch: 32
learning_rate: 5e-4
head_learning_rate: 4e-4
warmup_steps: 0.05
weight_decay: 0.01
eval_strategy: "no"
logging_steps: 0.05
save_steps: 0.25
max_report_samples: 14
