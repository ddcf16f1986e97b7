# The last step to the checkpoint in the package: two small heads around the backbone that default.yaml has trained.
# docs/training.md has the commands.
model: runs/default
num_train_epochs: 0
place_size: 128
place_epochs: 3
belongs_size: 32
belongs_samples: 780
# Small domains and long documents are read more often, and formulaic text less.
domain_weights:
  articles: 2
  biography: 0.4
  dialogue: 0.35
  encyclopedia: 0.4
  everyday: 0.3
  fiction: 0.4
  howto: 1.5
  long-articles: 2
  long-biography: 1.5
  long-encyclopedia: 1.2
  long-fiction: 0.7
  long-plots: 2
  news: 2
  nlp: 0.3
  outlines: 0.2
  problems: 0.3
  recipes: 1.5
  steps: 3
  stories: 0.5
  textbooks: 0.4
  written-anecdotes: 0.6
  written-messages: 2
eval_strategy: "no"

# Chosen on validation documents.
place_weight: 0.05
guide_pairs: read
guide_after: 20
guide_weight: 3
allows_int8: true
save_dtype: float16
max_report_samples: 228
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
    It has learnt English alone. A long document gets some right runs of sentences, and a trend from beginning to end.
    This run trained only the place model and the head for `belongs`. The rest is `albert/albert-base-v2` (Apache-2.0),
    trained for release 0.2 on `nlp`, `physics`, `textbooks`, `stories`, `steps` and `news`, converted to
    `berson-sparse`, and fine-tuned by `default.yaml` on some 2,900 documents of the short domains above.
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
