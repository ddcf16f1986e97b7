# berson-shared, as the student of a trained berson checkpoint, of which it starts as a copy.
# berson train examples/recipes/shared.yaml --teacher runs/quick --data NIPS --output-dir runs/shared
preset: berson-shared
shared_layers: 8
freeze_word_embeddings: true

# On a long document the teacher costs as much as the student's whole step.
max_taught_sentences: 5
teacher_feature_weight: 2

learning_rate: 3e-5
head_learning_rate: 2e-4
warmup_steps: 0.05
per_device_train_batch_size: 1
max_train_sentences: 10
max_train_samples: 720
num_train_epochs: 1

max_eval_samples: 32
eval_steps: 360
