# An orderer for another language. The sample only shows the form: bring some thousands of documents.
# berson train examples/recipes/multilingual.yaml --data examples/geschichten.txt --language de --output-dir runs/de
encoder: FacebookAI/xlm-roberta-base
hidden_size: 256
intermediate_size: 512
pair_loss_weight: 0.5
# They are two thirds of the weights, and most belong to other languages.
freeze_word_embeddings: true

learning_rate: 2e-5
head_learning_rate: 4e-4
warmup_steps: 0.1
per_device_train_batch_size: 8
num_train_epochs: 2
