# Every preset on the same documents. Those without pretraining have their own rates, and take only this encoder's words.
# berson compare examples/recipes/all-systems.yaml --data NIPS --split test --presets all --output-dir runs/all
encoder: sentence-transformers/all-MiniLM-L6-v2
num_train_epochs: 1
sentences_per_batch: 32
learning_rate: 1.5e-4
head_learning_rate: 5e-4
warmup_steps: 0.08
weight_decay: 0.01

# The last step is kept, so that no system gains from being chosen.
eval_strategy: "no"
save_strategy: "no"
max_report_samples: 64
