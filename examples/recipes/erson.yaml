# ERSON: berson-shared, distilled from a trained berson checkpoint, of which it starts as a copy. Two thirds of the
# layers are shared, which is 8 of 12, and the teacher's pairs and steps are both learnt.
# berson train examples/recipes/erson.yaml --teacher runs/quick --data NIPS --output-dir runs/erson
preset: erson
teacher_weight: 0.5
teacher_feature_weight: 2
learning_rate: 3e-5
head_learning_rate: 2e-4
warmup_steps: 0.05
per_device_train_batch_size: 4
num_train_epochs: 1
