/**
 * Common words of the error messages of kustomize, Helm and helmfile. They are shown even if a value has them too:
 * `logLevel: error` must not make every message unreadable.
 */
export const MESSAGE_WORDS: ReadonlySet<string> = new Set(
  `accumulating accumulation additional after alias all allowed already and any apply are args argument arguments
  array bad base been before block bool boolean build but call called calling can cannot character characters
  chart cluster code colon combined command config configmap connect connection contents context converting could
  data decode default defined denied dependencies did directory document does duplicate empty end entry env
  environment err error errors evaluate evaluating executing execution exist exists exit expand expected failed
  failure false fatal field file files find float flow following for format found from function get given got
  greater has have helm helmfile hidden host http https illegal include indentation index input install int
  integer interface invalid item json key keys kind kustomization kustomize label length less line list literal
  load loading local log make map mapping marshal match matches maximum meet merge message metadata minimum
  missing more multiple must name namespace new nil node none not null number object one only open operation
  output parse parsing patch path pattern permission pointer process properties property range read reading
  refused registered release render rendering repo repository request required resource resources response root
  scalar scanning schema secret sequence server set should slice source sources specifications start status stderr
  stream string stringtemplate struct such syntax tab table target tcp template templates than that the this timeout token too
  true type unable undefined unexpected unknown unmarshal unmarshaling unsupported update url use used valid
  validation value values variable version want warning was when while with without wrong yaml you`.split(/\s+/),
);
