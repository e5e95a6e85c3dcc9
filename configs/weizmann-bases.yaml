# 93 bases that a third party made from the Weizmann videos.
# Each method has its defaults.
dataset: {name: weizmann-bases}
methods:
  - {name: lglrr}
  - {name: lgssc}
  - {name: glrr-f}
  - {name: grassmann-knn}
repeats: 3
