# A longer run from the checkpoint in the package, with long documents and paragraphs. It is sized for one GPU, and has
# been tried only at a tiny size, on a CPU. docs/training.md says what OPEN and LONG hold.
# python examples/recipes/build_corpus.py runs/corpus --short OPEN --long LONG
# berson train examples/recipes/default-gpu.yaml --data runs/corpus --output-dir runs/default
model: default
save_dtype: float16
max_shard_size: 15MB

# Small domains and everyday text are read more often, and formulaic text less.
domain_weights:
  articles: 1.5
  biography: 0.7
  dialogue: 0.4
  encyclopedia: 0.7
  howto: 2
  long-dialogue: 0.6
  long-plots: 2
  news: 1.5
  physics: 1.5
  plots: 1.5
  problems: 0.6
  recipes: 2
  steps: 2
  written-anecdotes: 2.5
  written-messages: 2
  written-tasks: 2.5
minutes: 13
sentences_per_batch: 384
learning_rate: 3e-5
head_learning_rate: 3e-4
warmup_steps: 0.04
weight_decay: 0.01
dataloader_num_workers: 4

# The rate falls to zero, so the last step is kept.
eval_strategy: "no"
save_steps: 0.04
max_report_samples: 2080
belongs_samples: 5200
calibrate: true

card:
  name: berson-albert-open
  license: apache-2.0
  language: en
  uses: >-
    This is the checkpoint that comes with `modeling_berson`, which loads it when no model is named. It orders the
    sentences or paragraphs of English texts, such as abstracts, explanations, news, stories, instructions and
    dialogue. It also judges how well a text flows, finds the place of a new sentence, and is a starting point for
    fine-tuning. Accept its confident orders, and review the others.
  limits: >-
    It has learnt English alone, from documents of 3 to 64 sentences. A long document comes out roughly in order, and
    hardly ever exactly. Where a text has several sensible orders, as lists, descriptions and dialogue do, it cannot
    know the author's. It has no sense of whether a text is true, and should not be used to grade people's writing. The
    `written-` domains are model-written and tidier than people's text, so their figures flatter it. The failures quoted
    below are its real output on `examples/hard-cases.jsonl`, which is model-written too.
  quote_failures: 3
  quote_from: examples/hard-cases.jsonl
  credits:
    articles: OneStopEnglish, by Vajjala and Lučić, CC BY-SA 4.0. Wikinews, by its contributors, CC BY 2.5.
    biography: English Wikipedia's paragraphs on people, by its contributors. CC BY-SA 3.0.
    dialogue: >-
      Google's Schema-Guided Dialogue, CC BY-SA 4.0, and Taskmaster-4, CC BY 4.0. Amazon's Topical-Chat,
      CDLA-Sharing-1.0. CaSiNo, by Chawla et al., CC BY 4.0.
    encyclopedia: English Wikipedia's paragraphs, by its contributors. CC BY-SA 3.0.
    everyday: The normative branch of Moral Stories, by Emelin et al. MIT.
    fiction: >-
      Aesop, Anderson, Chekhov, Chopin, O. Henry, Joyce, London, Potter, Saki, Tolstoy and Wells, from Standard Ebooks.
      US public domain, and CC0.
    howto: >-
      Microsoft's Business Central and SharePoint docs, CC BY 4.0. Wet Lab Protocols, by Kulkarni et al., MIT. GNOME's
      help, CC BY-SA 3.0.
    long-articles: Stretches of the whole documents behind `articles`, under their licences.
    long-biography: Likewise, of `biography`.
    long-dialogue: Likewise, of `dialogue`.
    long-encyclopedia: Likewise, of `encyclopedia`.
    long-fiction: Likewise, of `fiction`.
    long-plots: Likewise, of `plots`.
    news: Paragraphs of Wikinews, 2019 and 2020, by its contributors. CC BY 2.5.
    nlp: Abstracts from the ACL Anthology, ACL's own venues, 2016 to 2022, by their authors. CC BY 4.0.
    outlines: Sentences drawn by program from far apart in `stories`, `plots`, `fiction` and `biography`.
    paragraphs: The paragraphs of the `long-` documents, as the units to order.
    physics: Abstracts of arXiv's quant-ph, 2016, by their authors. CC0, as arXiv metadata.
    plots: English Wikipedia's plot summaries, by its contributors. CC BY-SA 3.0.
    problems: The training questions of OpenAI's GSM8K. MIT.
    recipes: Six Project Gutenberg cookbooks, US public domain. Wikibooks' Cookbook, by its contributors, CC BY-SA 4.0.
    steps: Recipes from publicdomainrecipes.com, public domain. ProPara, by the Allen Institute for AI, Apache-2.0.
    stories: >-
      Project Gutenberg tales, public domain, as gathered in FairytaleQA, Apache-2.0. Stories from Pratham Books and
      African Storybook, by their authors, CC BY.
    textbooks: Paragraphs of OpenStax's U.S. history, biology, economics, astronomy and sociology. CC BY 3.0 and 4.0.
    written-anecdotes: Model-written for this project. Everyday stories.
    written-messages: Model-written for this project. E-mails, reports, chats and reviews.
    written-tasks: Model-written for this project. The steps of everyday tasks.
