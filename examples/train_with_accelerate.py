"""Train in a plain Accelerate loop.

accelerate launch examples/train_with_accelerate.py albert/albert-base-v2 examples/stories.jsonl runs/loop
"""

import sys

import torch
from accelerate import Accelerator
from torch.utils.data import DataLoader
from transformers import AutoTokenizer

from modeling_berson import BersonForSentenceOrdering, DataCollatorForSentenceOrdering, load_documents

encoder, data, output_dir = sys.argv[1:]

accelerator = Accelerator()
model = BersonForSentenceOrdering.from_encoder_pretrained(encoder).train()
tokenizer = AutoTokenizer.from_pretrained(encoder)
collator = DataCollatorForSentenceOrdering(tokenizer, model.config)
loader = DataLoader(load_documents(data), batch_size=2, shuffle=True, collate_fn=collator)
optimizer = torch.optim.AdamW(model.parameters(), lr=2e-5)
model, optimizer, loader = accelerator.prepare(model, optimizer, loader)

for batch in loader:
    loss = model(**batch).loss
    accelerator.backward(loss)
    accelerator.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    accelerator.print(f"loss {loss.item():.3f}")

if accelerator.is_main_process:
    accelerator.unwrap_model(model).save_pretrained(output_dir)
    tokenizer.save_pretrained(output_dir)
accelerator.end_training()
