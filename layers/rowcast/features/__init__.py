"""Values to the float32 matrix that learners train on and prediction sees. Only numpy is needed."""
