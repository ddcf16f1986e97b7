# BERSON on arXiv abstracts, with the settings of the paper's Table 3. Sized for one GPU.
encoder: google-bert/bert-base-uncased
preset: berson
learning_rate: 2e-5
per_device_train_batch_size: 32
num_train_epochs: 10
pair_loss_weight: 0.8
eval_strategy: epoch
