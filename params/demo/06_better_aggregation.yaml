profile: demo
synthetic_steps: 50
steps: 50
folds: 2
vldb_repeats: 3
language_model: HuggingFaceTB/SmolLM2-135M
precision: float32
rescored_vldb_tasks: 24
rescored_thin_tasks: 4
rescored_clips: 4
misspelt_tasks: 2
phrase_steps: 100
sequence_model: google-t5/t5-small
sequence_epochs: 1
thresholds: [0.5, 0.8]
simulated_words: 20
seed: 0
sample_results: false
