views:
  - sample_data/nutrimouse/gene.csv
  - sample_data/nutrimouse/lipid.csv
annotations: sample_data/nutrimouse/samples.csv
