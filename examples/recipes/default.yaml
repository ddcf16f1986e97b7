# The checkpoint that comes with the package: 75 minutes on one CPU core, from the converted weights of release 0.2.
# docs/training.md has the commands.
model: runs/converted
# The small and the everyday domains are read more often. Short documents give the most steps an hour.
max_train_sentences: 6
domain_weights:
  articles: 0.24
  biography: 0.022
  dialogue: 0.07
  encyclopedia: 0.019
  everyday: 0.055
  fiction: 0.09
  howto: 0.32
  news: 0.24
  nlp: 0.058
  outlines: 0.036
  physics: 0.11
  plots: 0.55
  problems: 0.013
  recipes: 0.27
  steps: 0.85
  stories: 0.05
  textbooks: 0.024
  written-anecdotes: 0.15
  written-messages: 0.75
  written-tasks: 0.24
minutes: 75
sentences_per_batch: 40
learning_rate: 1.5e-5
head_learning_rate: 5e-5
warmup_steps: 0.04
weight_decay: 0.01
eval_strategy: "no"
save_steps: 0.1
# Chosen on validation documents of 16, 25 and 60 sentences.
guide_after: 16
guide_weight: 2
allows_int8: true
save_dtype: float16
max_report_samples: 300
calibrate: true

card:
  name: berson-albert-open
  license: apache-2.0
  language: en
  uses: >-
    This is the checkpoint that comes with `modeling_berson`, which loads it when no model is named. It orders the
    sentences of short English texts, such as abstracts, explanations, news, stories, instructions and
    dialogue. It also judges how well a text flows, finds the place of a new sentence, and is a starting point for
    fine-tuning. Accept its confident orders, and review the others.
  limits: >-
    It has learnt English alone, from documents of 3 to 20 sentences. A longer one gets some right runs of sentences,
    and a trend from beginning to end. Its start is the checkpoint of release 0.2, converted to `berson-sparse`. That
    was `albert/albert-base-v2` (Apache-2.0), trained on `nlp`, `physics`, `textbooks`, `stories`, `steps` and `news`.
    Where a text has several sensible orders, as lists, descriptions and dialogue do, it cannot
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
    news: Paragraphs of Wikinews, 2019 and 2020, by its contributors. CC BY 2.5.
    nlp: Abstracts from the ACL Anthology, ACL's own venues, 2016 to 2022, by their authors. CC BY 4.0.
    outlines: Sentences drawn by program from far apart in `stories`.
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
