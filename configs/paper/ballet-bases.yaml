# A stand-in for Ballet: sweeps of C and lambda on 59 bases that a third party made from it.
dataset: {name: ballet-bases, p: 10}
methods:
  - {name: lglrr, sweep: {C: &counts [3, 5, 8, 12, 20, 40], lambda: [0.01, 0.1, 1, 10]}}
  - {name: lgssc, sweep: {C: *counts, lambda: [0.001, 0.01, 0.1, 0.3]}}
  - {name: glrr-f, sweep: {lambda: "log:0.03:30:24"}}
  - {name: grassmann-knn, sweep: {C: *counts}}
merge_duplicates: false
repeats: 3
paper:
  title: Ready-made bases of the Ballet videos
  stands_in_for: Ballet
  figures: [heat-maps]
  note: Bases carry no frames, so the methods for vectors cannot take part.
