profile: cpu
synthetic_steps: 1500
steps: 3500
folds: 4
vldb_repeats: 3
language_model: HuggingFaceTB/SmolLM2-135M
precision: auto
rescored_vldb_tasks: 2000
rescored_thin_tasks: 500
rescored_clips: 500
misspelt_tasks: 60
phrase_steps: 1200
sequence_model: facebook/bart-base
sequence_epochs: 1
thresholds: [0.3, 0.5, 0.7, 0.85]
simulated_words: 1600
seed: 0
sample_results: false
