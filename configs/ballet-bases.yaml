# 59 bases that a third party made from the Ballet videos.
# Each method has its defaults.
dataset: {name: ballet-bases, p: 10}
methods:
  - {name: lglrr}
  - {name: lgssc}
  - {name: glrr-f}
  - {name: grassmann-knn}
repeats: 3
