# Our best ROCStories model: the checkpoint that comes with the package, fine-tuned on one GPU.
# berson train examples/recipes/roc-best.yaml --data ROC_TRAIN --validation-data ROC --output-dir runs/roc-best
model: default

num_train_epochs: 2
sentences_per_batch: 480
learning_rate: 3e-5
head_learning_rate: 2e-4
warmup_steps: 0.06
weight_decay: 0.01
dataloader_num_workers: 4

eval_strategy: "no"
max_report_samples: 1000
calibrate: true
