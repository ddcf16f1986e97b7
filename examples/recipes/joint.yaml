# berson-joint, as the student of a trained berson checkpoint, of which it starts as a copy.
# berson train examples/recipes/joint.yaml --teacher runs/quick --data NIPS --output-dir runs/joint
preset: berson-joint
shared_layers: 8
freeze_word_embeddings: true

# On a long document the teacher costs more than the student's whole step.
max_taught_sentences: 5
teacher_feature_weight: 2

learning_rate: 4e-5
head_learning_rate: 4e-4
warmup_steps: 0.05
per_device_train_batch_size: 4
num_train_epochs: 1

max_eval_samples: 96
eval_steps: 0.34
