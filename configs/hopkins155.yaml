# Motion segmentation on all 155 sequences.
# Each method has the parameters that its authors tuned on them. To try a few sequences first, add
#     --set 'dataset.sequences=[cars1, arm]'
dataset: {name: hopkins155}
methods:
  - name: bdr-z
    features: [ones]
    normalize: false
    lambda: 0.07
    gamma: 0.007
    keep_mass: 0.7
  - {name: lrr, features: [ones], normalize: false, lambda: 4, affinity: angular, ncut: degree}
  - name: lsr1
    features: [{pca: {components: 12, centre: mixture}}, ones]
    normalize: false
    lambda: 0.0048
    affinity: symmetric
    ncut: degree
  - {name: kmeans, normalize: false}
