# All 70,000 MNIST digits. The first run takes a minute more, for the scattering features, which
# are then kept on disk. local-lsr's features were chosen with the labels; auto gets the pictures.
dataset: {name: mnist, split: all}
methods:
  - name: local-lsr
    features: [scattering, {pca: {components: 200, centre: centred, whiten: 0.5}}]
  - {name: auto}
