# The first stage of the default checkpoint: five minutes on one H100. docs/training.md has the commands of all stages.
encoder: albert/albert-base-v2
preset: berson
hidden_size: 256
intermediate_size: 512
save_dtype: float16
pair_loss_weight: 0.5

# Equal shares, as far as reading a small domain three times allows.
max_train_samples: 54000
max_repeats: 3
num_train_epochs: 1
per_device_train_batch_size: 24
# Higher rates cost more on unseen kinds of text than they gain on these.
learning_rate: 1.5e-5
head_learning_rate: 4e-4
warmup_steps: 0.06
weight_decay: 0.01
dataloader_num_workers: 4

per_device_eval_batch_size: 32
max_eval_samples: 900
eval_steps: 0.25
max_report_samples: 2100
calibrate: true
