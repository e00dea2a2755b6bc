//! Minimise an expensive black-box function in few rounds of parallel evaluation.
