name: tdalab
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pytorch-cpu>=2.10
