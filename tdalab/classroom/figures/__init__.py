"""The lessons' illustrations, with a module for each lesson. Each returns a plotly figure."""
