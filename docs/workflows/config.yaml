views:
  - genes=sample_data/nutrimouse/gene.csv
  - sample_data/nutrimouse/lipid.csv
annotations: sample_data/nutrimouse/samples.csv
options: --scale-view genes --bootstrap 20
