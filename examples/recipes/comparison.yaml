# Every preset on one backbone and the same small sample.
# berson compare examples/recipes/comparison.yaml --data NIPS --split test --output-dir runs/comparison
encoder: sentence-transformers/all-MiniLM-L6-v2
hidden_size: 256
intermediate_size: 512

max_train_samples: 400
num_train_epochs: 1
per_device_train_batch_size: 4
learning_rate: 1e-4
head_learning_rate: 5e-4
warmup_steps: 0.1

# The last step is kept, so that no system gains from being chosen.
eval_strategy: "no"
save_steps: 0.5
save_total_limit: 1
max_report_samples: 16
