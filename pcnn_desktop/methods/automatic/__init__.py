"""What Ma and Cheng's methods share: preparing the stimulus, and choosing the step that splits it in two."""
