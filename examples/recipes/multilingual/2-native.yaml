# Goes on from the first stage, without English. The weights draw some 1,900 documents.
model: runs/round-1/adapter
seed: 43
domain_weights:
  {ar: 0.05, de: 0.055, es: 0.21, fr: 0.17, hi: 0.11, it: 0.18, ja: 0.045, ko: 0.13, pt: 0.15, ru: 0.2, tr: 0.35, vi: 0.35, zh: 0.21}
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
