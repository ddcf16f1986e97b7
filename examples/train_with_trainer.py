"""Train with a stock `transformers.Trainer`.

python examples/train_with_trainer.py albert/albert-base-v2 examples/stories.jsonl runs/trainer
"""

import sys

from transformers import AutoTokenizer, Trainer, TrainingArguments

from modeling_berson import BersonForSentenceOrdering, DataCollatorForSentenceOrdering, load_documents

encoder, data, output_dir = sys.argv[1:]

model = BersonForSentenceOrdering.from_encoder_pretrained(encoder)
tokenizer = AutoTokenizer.from_pretrained(encoder)
trainer = Trainer(
    model=model,
    args=TrainingArguments(output_dir, learning_rate=2e-5, per_device_train_batch_size=2, num_train_epochs=1),
    train_dataset=load_documents(data),
    data_collator=DataCollatorForSentenceOrdering(tokenizer, model.config),
    processing_class=tokenizer,
)
trainer.train()
trainer.save_model()
