# A useful orderer of abstracts in under half an hour on two CPU cores.
# berson train examples/recipes/quick.yaml --data NIPS --output-dir runs/quick

# ALBERT's pretraining includes sentence order, so it needs few examples.
encoder: albert/albert-base-v2
preset: berson
hidden_size: 256
intermediate_size: 512
dropout: 0
max_sentence_length: 40
pair_loss_weight: 0.5
freeze_word_embeddings: true

learning_rate: 2e-5
head_learning_rate: 4e-4
warmup_steps: 0.1
per_device_train_batch_size: 1
max_steps: 240
# A document costs the square of its length, but a model that sees only short ones misorders the middle of long ones.
max_train_sentences: 10
# Enough for any of those in one piece, so that nothing is computed twice.
token_budget: 8192

# Validation is slow, and waits for the checkpoints that could be the best.
max_eval_samples: 24
eval_steps: 20
eval_delay: 220
