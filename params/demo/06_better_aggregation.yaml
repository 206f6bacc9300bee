profile: demo
steps: 100
synthetic_steps: 50
vldb_repeats: 3
language_model: HuggingFaceTB/SmolLM2-360M
rescored_vldb_tasks: 24
rescored_clips: 4
phrase_steps: 100
sequence_model: google-t5/t5-small
thresholds: [0.5, 0.8]
seed: 0
