"""Documents whose numbers follow from the models that they hold.

source       the text by lines, and what is looked for in it: model blocks and `{{ }}`
markdown     where those stand in Markdown, by the parser in `dialect` and the kinds of fence in `directives`
latex        where they stand in LaTeX, whose blocks are found in its `comments`
modes        whether TeX is in mathematics there
models       each block's model, and which one a `{{ }}` asks
placeholder  which `{{ }}` are ours, and their questions and filters, in any `spelling`
replacements what each becomes; `typography` suits that to its place and to a table's `columns`
document     `render`: the whole document, written or checked
examples     the worked examples, as `derive examples` prints them
"""
