# BERSON on NSF abstracts, with the settings of the paper's Table 3. Sized for one GPU.
encoder: google-bert/bert-base-uncased
preset: berson
learning_rate: 2e-5
per_device_train_batch_size: 16
num_train_epochs: 10
pair_loss_weight: 0.4
eval_strategy: epoch
