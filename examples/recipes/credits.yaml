# The sources of each domain of the English corpus, for the cards of the checkpoints that learn from it.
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
films: >-
  Plots of British films, by English Wikipedia's contributors, CC BY-SA 3.0. SQuALITY's summaries, by Wang et al.,
  CC BY 4.0.
fragments: Single sentences of the other domains, cut into pieces by program.
health: MedQuAD's answers, by Ben Abacha and Demner-Fushman, from NIH and CDC sites. CC BY 4.0.
howto: >-
  Microsoft's Business Central and SharePoint docs, CC BY 4.0. Wet Lab Protocols, by Kulkarni et al., MIT. GNOME's
  help, CC BY-SA 3.0.
long-articles: Stretches of the whole documents behind `articles`, under their licences.
long-biography: Stretches of the whole documents behind `biography`.
long-dialogue: Stretches of the whole documents behind `dialogue`.
long-encyclopedia: Stretches of the whole documents behind `encyclopedia`.
long-fiction: Stretches of the whole documents behind `fiction`.
long-films: Stretches of the whole documents behind `films`.
long-plots: Stretches of the whole documents behind `plots`.
lowercase: Documents of the other domains, lower-cased and tokenised by program.
manuals: >-
  Python's PEPs, public domain or CC0. Microsoft's Office support docs, CC BY 4.0. Amazon's EC2 User Guide, CC BY-SA
  4.0. The Rust Programming Language, by the Rust Project Developers, MIT or Apache-2.0. Kubernetes' community docs,
  by the Kubernetes Authors, Apache-2.0.
news: Paragraphs of Wikinews, 2019 and 2020, by its contributors. CC BY 2.5.
nlp: Abstracts from the ACL Anthology, ACL's own venues, 2016 to 2022, by their authors. CC BY 4.0.
outlines: Sentences drawn by program from far apart in `stories`, `plots`, `fiction` and `biography`.
paragraphs: The paragraphs of the `long-` documents, as the units to order.
physics: Abstracts of arXiv's quant-ph, 2016, by their authors. CC0, as arXiv metadata.
plots: English Wikipedia's plot summaries, by its contributors. CC BY-SA 3.0.
problems: The training questions of OpenAI's GSM8K. MIT.
procedures: Numbered lists from the sources of `manuals`. ALFRED's household tasks, by Shridhar et al., MIT.
recipes: Six Project Gutenberg cookbooks, US public domain. Wikibooks' Cookbook, by its contributors, CC BY-SA 4.0.
scans: Documents of the other domains, cut into lines by program.
steps: Recipes from publicdomainrecipes.com, public domain. ProPara, by the Allen Institute for AI, Apache-2.0.
stories: >-
  Project Gutenberg tales, public domain, as gathered in FairytaleQA, Apache-2.0. Stories from Pratham Books and
  African Storybook, by their authors, CC BY.
terse: Steps of the other domains, lower-cased and shortened by program.
textbooks: Paragraphs of OpenStax's U.S. history, biology, economics, astronomy and sociology. CC BY 3.0 and 4.0.
written-anecdotes: Model-written for this project. Everyday stories.
written-messages: Model-written for this project. E-mails, reports, chats and reviews.
written-tasks: Model-written for this project. The steps of everyday tasks.
