# Our best NIPS model: the checkpoint that comes with the package, fine-tuned for 20 minutes on two CPU cores.
# berson train examples/recipes/nips-best.yaml --data NIPS --output-dir runs/nips-best
model: default

max_train_samples: 100
max_train_sentences: 10
num_train_epochs: 1
per_device_train_batch_size: 4
learning_rate: 1e-5
head_learning_rate: 1e-4
warmup_steps: 0.1

eval_strategy: "no"
max_report_samples: 24
