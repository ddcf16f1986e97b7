# Our best NIPS model: `large`, fine-tuned for an hour on a CPU.
# berson train examples/recipes/nips-best.yaml --data NIPS --output-dir runs/nips-best
model: large

minutes: 60
tokens_per_batch: 1200
learning_rate: 1.5e-4
head_learning_rate: 3e-4
warmup_steps: 0.05

# The rate falls to zero, so the last step is kept.
eval_strategy: "no"
save_steps: 0.25
save_total_limit: 1
belongs_samples: 48
max_report_samples: 48
