# The checkpoint that comes with the package. Sized for one GPU; MODEL_CARD.md says what OPEN holds.
# python examples/recipes/add_outlines.py OPEN runs/open
# berson train examples/recipes/default.yaml --data runs/open --output-dir runs/default

# The package allows 32 MB: ALBERT-base under narrow layers, in half precision.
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

card:
  name: berson-albert-open
  license: apache-2.0
  language: en
  uses: >-
    This is the checkpoint that comes with `modeling_berson`, which loads it when no model is named. It orders short
    English texts, such as abstracts, explanations, news, stories and instructions. It also judges how well a text
    flows, finds the place of a new sentence, and is a starting point for fine-tuning. Accept its confident orders, and
    review the others.
  limits: >-
    It has learnt English alone, from documents of 3 to 20 sentences. Where a text has several sensible orders, as
    lists, descriptions and dialogue do, it cannot know the author's. It has no sense of whether a text is true, and
    should not be used to grade people's writing. The failures quoted below are its real output on
    `examples/hard-cases.jsonl`, which is model-written.
  quote_failures: 3
  quote_from: examples/hard-cases.jsonl
  credits:
    news: Paragraphs of Wikinews, 2019 and 2020, by its contributors. CC BY 2.5.
    nlp: Abstracts from the ACL Anthology, ACL's own venues, 2016 to 2022, by their authors. CC BY 4.0.
    outlines: Sentences drawn by program from far apart in each of the training `stories`, under their licences.
    physics: Abstracts of arXiv's quant-ph, 2016, by their authors. CC0, as arXiv metadata.
    steps: Recipes from publicdomainrecipes.com, public domain. ProPara, by the Allen Institute for AI, Apache-2.0.
    stories: >-
      Project Gutenberg tales, public domain, as gathered in FairytaleQA, Apache-2.0. Stories from Pratham Books and
      African Storybook, by their authors, CC BY.
    textbooks: Paragraphs of OpenStax's U.S. history, biology, economics, astronomy and sociology. CC BY 3.0 and 4.0.
