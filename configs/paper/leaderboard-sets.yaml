# Every method for sets, over its grid, on the labelled data sets.
datasets:
  - {name: traffic}
  - {name: ballet-bases}
  - {name: weizmann-bases}
  - {name: mnist, split: test, per_class: 60, choose: random, set_size: 4}
  - {name: yale-b, size: 32, classes: 12, pick: random, set_size: 6}
  - {name: coil-20, form: mat, set_size: 6, per_class: 36, choose: random}
  - {name: sipi-pans, classes: 8, pick: random, per_class: 15, choose: random}
  - {name: sequences, label: basic-motions, collection: basic-motions}
  - {name: sequences, label: vowels, collection: japanese-vowels, per_class: 15, choose: random}
  - {name: sequences, label: msr, collection: msr-action3d-silhouettes, per_class: 8, choose: random}
  - {name: sequences, label: spoken-digits, collection: spoken-digits, per_class: 15, choose: random}
methods: [{name: auto, picture_features: pixels}, lglrr, lgssc, glrr-f, grassmann-knn]
sweep: grid
tune: no-labels
repeats: 2
paper:
  leaderboard: true
  title: Leaderboard for sets
  tolerance: 3
  note: >-
    This experiment is ours. The images of MNIST, Yale B and COIL-20 are dealt into small random sets,
    and `sipi-pans` are clips made from photographs of textures. The last four are small draws of
    sequences. `auto` is held to pixels, as the others are, but it alone may stack or weight the
    frames; [another benchmark](../benchmarks/sequences.md) stacks them for LGLRR too.
