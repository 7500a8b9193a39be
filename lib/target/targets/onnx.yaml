# Standard ONNX and nothing else. It is also a base for targets that lack only a few things.
release: The ONNX standard
checked: There is no consumer to check it against.
functions: true
standard_operators: true
operators:
  - op: [ai.onnx.ml::ArrayFeatureExtractor, ai.onnx.ml::Binarizer, ai.onnx.ml::CastMap, ai.onnx.ml::CategoryMapper,
         ai.onnx.ml::DictVectorizer, ai.onnx.ml::FeatureVectorizer, ai.onnx.ml::Imputer, ai.onnx.ml::LabelEncoder,
         ai.onnx.ml::LinearClassifier, ai.onnx.ml::LinearRegressor, ai.onnx.ml::Normalizer, ai.onnx.ml::OneHotEncoder,
         ai.onnx.ml::SVMClassifier, ai.onnx.ml::SVMRegressor, ai.onnx.ml::Scaler, ai.onnx.ml::TreeEnsemble,
         ai.onnx.ml::TreeEnsembleClassifier, ai.onnx.ml::TreeEnsembleRegressor, ai.onnx.ml::ZipMap]
