"""Documents whose numbers follow from the models that they hold.

scanning     where the model blocks and the `{{ }}` stand in Markdown and LaTeX
models       each block's model, and which one a `{{ }}` asks
placeholder  which `{{ }}` are ours, and their questions and filters
filling      what each becomes
rendering    `render`: the whole document, written or checked
examples     the worked examples, as `derive examples` prints them
"""
