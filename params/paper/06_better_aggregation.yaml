profile: paper
synthetic_steps: 1500
steps: 3500
folds: 4
vldb_repeats: 3
language_model: HuggingFaceTB/SmolLM2-135M
precision: auto
rescored_vldb_tasks: 2000
rescored_thin_tasks: 2000
rescored_clips: 2000
misspelt_tasks: 60
phrase_steps: 2000
sequence_model: facebook/bart-large
sequence_epochs: 3
thresholds: [0.3, 0.5, 0.7, 0.85]
simulated_words: 1600
seed: 0
sample_results: false
