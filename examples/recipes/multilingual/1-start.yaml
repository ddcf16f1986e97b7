# The first stage of `multilingual`. docs/training.md has the commands of all stages.
encoder: google-bert/bert-base-multilingual-cased
# No document is read twice, so dropout would only slow it down.
encoder_settings: {attention_probs_dropout_prob: 0, hidden_dropout_prob: 0}
preset: berson-sparse
# These keep the adapter under 12 MB.
lora_rank: 16
hidden_size: 192
intermediate_size: 384
save_dtype: float16
pair_loss_weight: 0.5

domain_weights: {en: 0.25, hi: 1.5, ko: 1.5, tr: 2, vi: 2}
minutes: 30
max_train_sentences: 5
max_train_sentence_length: 40
sentences_per_batch: 32
learning_rate: 5e-4
head_learning_rate: 4e-4
warmup_steps: 0.05
weight_decay: 0.01
eval_strategy: "no"
logging_steps: 0.05
max_report_samples: 14
